//! A Parquet file that refuses an outsize page before the reader makes room for it.

use std::fs::File;
use std::io::{BufRead, BufReader};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use prost::encoding::decode_varint;

/// Most writers make pages of 1 MB, and DuckDB of up to 100.
const MOST_PAGE_BYTES: u64 = 128 << 20;

pub struct Pages(pub File);

/// A page's header is compact Thrift, and starts with two integers: its type and its unpacked size.
fn unpacked_size(header: &[u8]) -> Option<u64> {
    let [0x15, 0 | 2 | 4 | 6, 0x15, size @ ..] = header else { return None };
    decode_varint(&mut &*size).ok().map(|zigzag| zigzag / 2)
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.0.len()
    }
}

impl ChunkReader for Pages {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.0.get_read(start)?;
        if unpacked_size(reader.fill_buf()?) > Some(MOST_PAGE_BYTES) {
            let limit = MOST_PAGE_BYTES >> 20;
            return Err(ParquetError::General(format!("a page unpacks to over {limit} MiB")));
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.0.get_bytes(start, length)
    }
}
