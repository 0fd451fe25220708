//! The HTTP doors: the gateway for other hosts, and the viewer.
