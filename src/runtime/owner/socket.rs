//! Where the owner listens. Both places are inside folders that only this user can enter.

use std::{
    fs, io,
    os::{
        fd::AsFd,
        unix::{
            fs::{MetadataExt, PermissionsExt},
            net::{UnixListener, UnixStream},
        },
    },
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use socket2::{Domain, SockAddr, Socket, Type};

use crate::base::{config::Home, readiness::readable};

/// Connects without blocking, which a frozen owner's full backlog would do. The stream stays non-blocking.
pub fn connect(home: &Home) -> io::Result<UnixStream> {
    at_first_place(home, |path| {
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        socket.set_nonblocking(true)?;
        socket.connect(&SockAddr::unix(path)?)?;
        Ok(socket.into())
    })
}

/// Tries the state folder, and then a short path: the first may be too long for a socket, or unwritable.
fn at_first_place<T>(home: &Home, attempt: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let state = home.state.canonicalize()?;
    let name = home.owner_file_name("owner.sock");
    attempt(&state.join(&name)).or_else(|_| attempt(&home.short_path(&name)?))
}

/// A bound socket with its accepting thread. Dropping it ends both.
pub(super) struct Listener {
    pub path: PathBuf,
    inode: u64,
    _keeps_thread_alive: UnixStream,
}

impl Listener {
    /// Only the lock's holder calls this, so a socket that is in the way belongs to no live owner.
    pub fn bind(home: &Home, accept: impl Fn(UnixStream) + Send + 'static) -> io::Result<Self> {
        let (path, listener) = at_first_place(home, |path| {
            let _ = fs::remove_file(path);
            Ok((path.to_owned(), UnixListener::bind(path)?))
        })?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
        let (keeps_thread_alive, dropped) = UnixStream::pair()?;
        thread::Builder::new().name("accept".into()).spawn(move || {
            while let [_, false] = readable([listener.as_fd(), dropped.as_fd()], None) {
                match listener.accept() {
                    Ok((stream, _)) => accept(stream),
                    Err(error) => {
                        tracing::warn!(%error, "can't accept a connection");
                        thread::sleep(Duration::from_millis(100));
                    }
                }
            }
        })?;
        Ok(Self { inode: fs::metadata(&path)?.ino(), path, _keeps_thread_alive: keeps_thread_alive })
    }

    /// False once its file was removed or replaced.
    pub fn is_reachable(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| file.ino() == self.inode)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_reachable() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
