//! Games on a web server: a file, a month of Lichess's database, or an account there.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Filter;
use super::download::Download;
use super::http::Client;
use super::lichess::{self, Export};
use crate::base::Monitor;

#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// The Lichess account whose games these are.
    pub account: Option<String>,
    /// How many of its latest to take, unless the filter says.
    pub usual_games: u64,
    pub filter: Filter,
    /// How long a connection may be silent.
    pub patience: Duration,
    pub monitor: Monitor,
}

impl Remote {
    /// `None` for a name that is not a URL, `lichess:YYYY-MM` or `lichess:@NAME`.
    pub fn named(name: &str) -> Result<Option<Self>> {
        let Some((scheme, rest)) = name.split_once(':') else { return Ok(None) };
        let account = rest.strip_prefix('@').map(String::from);
        let url = match &*scheme.to_lowercase() {
            "lichess" if account.is_some() => {
                lichess::account_url(&rest[1..]).with_context(|| {
                    format!("{name}: a name on Lichess is 2 to 30 letters, digits, _ and -")
                })?
            }
            "http" | "https" if rest.starts_with("//") => name.replace(' ', "%20"),
            "lichess" => lichess::month_url(rest).with_context(|| {
                format!("{name}: name a month from 2013-01 on, as in lichess:2019-10")
            })?,
            _ => return Ok(None),
        };
        Ok(Some(Self {
            url,
            account,
            // Lichess sends 20 a second.
            usual_games: 2000,
            filter: Filter::default(),
            patience: Duration::from_secs(30),
            monitor: Monitor::new(),
        }))
    }

    pub fn open(&self) -> Box<dyn Read + '_> {
        match self.account {
            Some(_) => {
                Box::new(Export::new(Client::new(self), std::env::var("LICHESS_TOKEN").ok()))
            }
            None => Box::new(Download::new(Client::new(self))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_has_the_address_of_the_public_database() {
        let url = |name| Remote::named(name).map(|remote| remote.map(|it| it.url));
        assert_eq!(
            url("lichess:2019-10").unwrap().unwrap(),
            "https://database.lichess.org/standard/lichess_db_standard_rated_2019-10.pgn.zst"
        );
        assert_eq!(url("Lichess:2019-1").unwrap(), url("lichess:2019-01").unwrap());
        assert_eq!(url(r"C:\games.pgn").unwrap(), None);
        for name in [
            "lichess:2019-13",
            "lichess:2012-12",
            "lichess:2019",
            "lichess:2019-10-01",
            "lichess:@",
            "lichess:@a/../b",
            "lichess:@ann?max=1",
        ] {
            assert!(url(name).is_err(), "{name}");
        }
    }
}
