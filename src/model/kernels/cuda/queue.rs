//! Work for the card, noted first and sent later, so that all that it reads from the host crosses in
//! one copy.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use bytemuck::Pod;
use candle_core::Result;
use cudarc::driver::sys::CUstream;
use cudarc::driver::{DriverError, result};

use super::advice::Advised;
use super::card::Worker;
use super::launch::{Launch, ToArgument};
use super::pinned::Pinned;
use super::{Buffer, Card, Grid, Matrix, Product};
use crate::model::kernels::Precision;

type Command = Box<dyn FnOnce(&mut Worker) -> Result<()>>;

#[derive(Default)]
struct Noted {
    commands: Vec<Command>,
    /// What is to cross, and where it will be.
    staged: Option<(Pinned, Buffer)>,
}

/// Its clones add to the same list.
#[derive(Clone)]
pub struct Queue {
    card: Arc<Card>,
    noted: Rc<RefCell<Noted>>,
}

impl Queue {
    pub fn new(card: &Arc<Card>) -> Self {
        Self { card: card.clone(), noted: Rc::default() }
    }

    fn note(&self, command: impl FnOnce(&mut Worker) -> Result<()> + 'static) {
        self.noted.borrow_mut().commands.push(Box::new(command));
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        let (pinned, buffer) = match &mut self.noted.borrow_mut().staged {
            Some((pinned, buffer)) => {
                return Ok(buffer.skipping(pinned.push(bytemuck::cast_slice(values))?));
            }
            None => (self.card.pinned.take(&self.card.context)?, Buffer::of::<u8>(0)),
        };
        self.noted.borrow_mut().staged = Some((pinned, buffer));
        self.upload(values)
    }

    /// `kernel` is one of those in `device/`, and `arguments` are its parameters.
    pub fn launch(&self, kernel: &'static str, grid: Grid, arguments: &[&dyn ToArgument]) {
        if !grid.blocks.contains(&0) {
            let launch = Launch {
                kernel,
                grid,
                arguments: arguments.iter().map(|it| it.argument()).collect(),
            };
            self.note(move |worker| launch.run(worker));
        }
    }

    pub fn multiply(&self, product: Product) {
        self.note(move |worker| product.run(worker));
    }

    /// `out = left + right`, in any types and strides.
    pub fn combine(&self, left: &Matrix, right: Option<&Matrix>, out: &Matrix) {
        self.launch("combine", Grid::threads(out.length()), &[left, &right, out]);
    }

    pub fn clear(&self, matrix: &Matrix) {
        let (buffer, bytes) = (matrix.buffer.clone(), matrix.length() * matrix.precision.bytes());
        self.note(move |Worker { stream, .. }| {
            // SAFETY: the matrix has that many bytes on the card.
            unsafe {
                result::memset_d8_async(buffer.address(stream)?, 0, bytes, stream.cu_stream())
            }
            .advised()
        });
    }

    /// Hands all over to the driver, and does not wait for the card.
    pub fn submit(&self) -> Result<()> {
        let (Noted { commands, staged }, mut worker) = (self.noted.take(), self.card.worker()?);
        if let Some((pinned, buffer)) = staged {
            let (uploads, length) = (&self.card.uploads, pinned.bytes().len().max(1));
            // SAFETY: the memory is as long as the copy. It passes to the worker's stream, which frees
            // it, and that stream waits for the copy below. The pool keeps `pinned` until the copy ends.
            unsafe {
                let address = uploads.alloc::<u8>(length).advised()?.leak();
                buffer.back_with(worker.stream.upgrade_device_ptr(address, length));
                result::memcpy_htod_async(address, pinned.bytes(), uploads.cu_stream())
                    .advised()?;
            }
            let copied = uploads.record_event(None).advised()?;
            let waits = worker.stream.wait(&copied);
            self.card.pinned.put_back(pinned, copied);
            waits.advised()?;
        }
        // Each command frees, as it ends, the memory that no later one uses.
        commands.into_iter().try_for_each(|command| command(&mut worker))
    }

    /// Fills a matrix of f32, gaps included, after all that was noted. It waits for the card.
    pub fn write(&self, matrix: &Matrix, values: &[f32]) -> Result<()> {
        assert!(matrix.precision == Precision::F32 && values.len() == matrix.length());
        // SAFETY: the lengths are equal, and the copy has ended before `values` is given back.
        self.wait_for(matrix, |address, stream| unsafe {
            result::memcpy_htod_async(address, values, stream)
        })
    }

    /// The reverse.
    pub fn read(&self, matrix: &Matrix) -> Result<Vec<f32>> {
        assert!(matrix.precision == Precision::F32);
        let mut values = vec![0.0; matrix.length()];
        // SAFETY: likewise.
        self.wait_for(matrix, |address, stream| unsafe {
            result::memcpy_dtoh_async(&mut values, address, stream)
        })?;
        Ok(values)
    }

    fn wait_for(
        &self,
        matrix: &Matrix,
        copy: impl FnOnce(u64, CUstream) -> std::result::Result<(), DriverError>,
    ) -> Result<()> {
        self.submit()?;
        let stream = &self.card.worker()?.stream;
        copy(matrix.buffer.address(stream)?, stream.cu_stream()).advised()?;
        stream.synchronize().advised()
    }
}
