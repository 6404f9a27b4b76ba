//! Typed columns as Parquet.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{
    SerializedColumnWriter, SerializedFileWriter, SerializedRowGroupWriter,
};
use parquet::schema::types::{Type, TypePtr};

use super::Column;

/// In a row group, which is held in memory until it is whole.
pub const GROUP_ROWS: usize = 1 << 16;

/// For columns of the type of this one.
pub fn field(name: &str, column: &Column) -> Result<TypePtr> {
    let (physical, logical) = match column {
        Column::Boolean(_) => (PhysicalType::BOOLEAN, None),
        Column::Integer(_) => (PhysicalType::INT64, None),
        Column::Float(_) => (PhysicalType::FLOAT, None),
        Column::Double(_) => (PhysicalType::DOUBLE, None),
        Column::Text(_) => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
        Column::Date(_) => (PhysicalType::INT32, Some(LogicalType::Date)),
    };
    let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
    Ok(field.with_repetition(Repetition::OPTIONAL).build()?.into())
}

pub fn create<W: Write + Send>(out: W, fields: Vec<TypePtr>) -> Result<SerializedFileWriter<W>> {
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    Ok(SerializedFileWriter::new(out, Arc::new(schema), properties.into())?)
}

fn write_values<T: DataType, V>(
    out: &mut SerializedColumnWriter,
    values: Vec<Option<V>>,
    convert: impl Fn(V) -> T::T,
) -> Result<()> {
    let levels = values.iter().map(|it| i16::from(it.is_some())).collect_vec();
    let known = values.into_iter().flatten().map(convert).collect_vec();
    out.typed::<T>().write_batch(&known, Some(&levels), None)?;
    Ok(())
}

/// The group's next column, from its pieces.
pub fn write_column<W: Write + Send>(
    group: &mut SerializedRowGroupWriter<W>,
    pieces: impl Iterator<Item = Result<Column>>,
) -> Result<()> {
    let mut out = group.next_column()?.context("the schema has no further column")?;
    for piece in pieces {
        match piece? {
            Column::Boolean(values) => write_values::<BoolType, _>(&mut out, values, |it| it),
            Column::Integer(values) => write_values::<Int64Type, _>(&mut out, values, |it| it),
            Column::Float(values) => write_values::<FloatType, _>(&mut out, values, |it| it),
            Column::Double(values) => write_values::<DoubleType, _>(&mut out, values, |it| it),
            Column::Date(values) => write_values::<Int32Type, _>(&mut out, values, |it| it),
            Column::Text(values) => {
                write_values::<ByteArrayType, _>(&mut out, values, |it| it.into_bytes().into())
            }
        }?;
    }
    Ok(out.close()?)
}
