//! A table whose columns and types are known from the start.

use std::io::Write;

use anyhow::Result;
use indexmap::IndexMap;
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;

use super::parquet_writer::{GROUP_ROWS, create, field, write_column};
use super::write::{csv_writer, inert_text};
use super::{Block, TableFormat};
use crate::base::OutputFile;

pub enum BlockWriter {
    Text(OutputFile, TableFormat),
    /// With the blocks of its next row group.
    Parquet(Box<SerializedFileWriter<OutputFile>>, Vec<Block>),
}

fn rows(block: &Block) -> usize {
    block[0].1.len()
}

fn text(block: &Block, format: TableFormat) -> Result<Vec<u8>> {
    let cells = |row| block.iter().map(move |(name, column)| (*name, column.cell(row)));
    if format != TableFormat::Ndjson {
        let mut out = csv_writer(format, vec![]);
        (0..rows(block))
            .try_for_each(|row| out.write_record(cells(row).map(|it| inert_text(it.1))))?;
        return Ok(out.into_inner()?);
    }
    let mut out = vec![];
    for row in 0..rows(block) {
        serde_json::to_writer(&mut out, &cells(row).collect::<IndexMap<_, _>>())?;
        out.push(b'\n');
    }
    Ok(out)
}

fn write_group(out: &mut SerializedFileWriter<OutputFile>, blocks: Vec<Block>) -> Result<()> {
    let columns = out.schema_descr().num_columns();
    let (mut group, mut blocks) =
        (out.next_row_group()?, Vec::from_iter(blocks.into_iter().map(Vec::into_iter)));
    for _ in 0..columns {
        write_column(&mut group, blocks.iter_mut().filter_map(Iterator::next).map(|it| Ok(it.1)))?;
    }
    group.close()?;
    Ok(())
}

impl BlockWriter {
    /// `empty` has the columns.
    pub fn new(mut file: OutputFile, format: TableFormat, empty: &Block) -> Result<Self> {
        if format == TableFormat::Parquet {
            let fields = empty.iter().map(|(name, column)| field(name, column));
            return Ok(Self::Parquet(create(file, fields.collect::<Result<_>>()?)?.into(), vec![]));
        } else if format != TableFormat::Ndjson {
            let mut header = csv_writer(format, &mut file);
            header.write_record(empty.iter().map(|it| it.0))?;
            header.flush()?;
        }
        Ok(Self::Text(file, format))
    }

    /// On all cores.
    pub fn add(&mut self, blocks: Vec<Block>) -> Result<()> {
        match self {
            Self::Text(file, format) => {
                let texts: Vec<_> =
                    blocks.into_par_iter().map(|it| text(&it, *format)).collect::<Result<_>>()?;
                Ok(texts.iter().try_for_each(|text| file.write_all(text))?)
            }
            Self::Parquet(out, waiting) => {
                waiting.extend(blocks);
                let is_whole = waiting.iter().map(rows).sum::<usize>() >= GROUP_ROWS;
                if is_whole { write_group(out, std::mem::take(waiting)) } else { Ok(()) }
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Text(file, _) => file.finish(),
            Self::Parquet(mut out, waiting) => {
                if waiting.iter().any(|block| rows(block) > 0) {
                    write_group(&mut out, waiting)?;
                }
                out.into_inner()?.finish()
            }
        }
    }
}
