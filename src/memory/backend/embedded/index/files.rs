//! Reads and writes the cache files. Each carries a checksum, and what fails its check is built again. So only an
//! erasure is synced, and any other failed write is just logged: the index goes on working from memory.

use std::{
    fs::{self, OpenOptions},
    io,
    os::unix::fs::FileExt,
    path::Path,
};

use crate::base::config::create_private_folder;
pub use crate::base::files::{if_present, remove};

/// Changing it voids every file, the vectors too. The splitting into passages must not change without it.
const FORMAT: u32 = 1;

/// The checksum of `bytes` as belonging to `owner`, so that a sound file in the wrong place fails too.
pub fn checksum(owner: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(owner ^ FORMAT);
    hasher.update(bytes);
    hasher.finalize()
}

/// What [`save`] wrote, if it is whole.
pub fn load(path: &Path, owner: u32) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let (content, check) = bytes.split_last_chunk().filter(|(content, _)| !content.is_empty())?;
    let length = (checksum(owner, content) == u32::from_le_bytes(*check)).then_some(content.len())?;
    bytes.truncate(length);
    Some(bytes)
}

/// Replaces a whole file.
pub fn save(path: &Path, owner: u32, bytes: &[u8]) {
    let saved = remove(path)
        .and_then(|()| write_at(path, 0, bytes))
        .and_then(|()| write_at(path, bytes.len(), &checksum(owner, bytes).to_le_bytes()));
    log_failure(saved);
}

/// Writes into a file, which is created if need be.
pub fn write_at(path: &Path, offset: usize, bytes: &[u8]) -> io::Result<()> {
    let open = || OpenOptions::new().write(true).create(true).truncate(false).open(path);
    let file =
        open().or_else(|_| create_private_folder(path.parent().unwrap_or(path)).and_then(|()| open()))?;
    file.write_all_at(bytes, offset as u64)
}

/// Cuts a file down to `length`, if it is there and longer.
pub fn shorten(path: &Path, length: usize) -> io::Result<()> {
    match if_present(fs::metadata(path))? {
        Some(found) if found.len() > length as u64 => {
            OpenOptions::new().write(true).open(path)?.set_len(length as u64)
        }
        _ => Ok(()),
    }
}

/// Puts a file or a folder on the disk, if it is there.
pub fn sync(path: &Path) -> io::Result<()> {
    if_present(fs::File::open(path))?.map_or(Ok(()), |file| file.sync_all())
}

pub fn log_failure(written: io::Result<()>) {
    if let Err(error) = written {
        tracing::debug!(%error, "an index file was not written");
    }
}

/// Reads a file into huge pages where Linux has them. A search jumps all over the vectors, and with small
/// pages each jump also misses the address cache.
pub fn read_for_random_access(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = fs::File::open(path)?;
    let mut bytes = Vec::<u8>::with_capacity(file.metadata()?.len() as usize);
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "the advice covers only this buffer, and changes no content")]
    unsafe {
        const HUGE_PAGE: usize = 2 << 20;
        let unaligned = bytes.as_ptr().align_offset(HUGE_PAGE).min(bytes.capacity());
        let length = (bytes.capacity() - unaligned) / HUGE_PAGE * HUGE_PAGE;
        nix::libc::madvise(bytes.as_mut_ptr().add(unaligned).cast(), length, nix::libc::MADV_HUGEPAGE);
    }
    io::Read::read_to_end(&mut file, &mut bytes).map(|_| bytes)
}
