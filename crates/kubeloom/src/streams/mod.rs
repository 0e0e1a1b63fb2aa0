//! Ways into a running pod: attaching to its process, forwarding its ports, copying its files and adding a container
//! to debug it with.
//!
//! ```no_run
//! # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
//! let database = client.services().named("db").port_forward(5432).listen(0).await?;
//! println!("postgres://{}", database.local_addr());
//! client.pods().named("web-0").copy_out("/var/log/app", "logs").await?;
//! # Ok(()) }
//! ```
//!
//! Each stream is a WebSocket, which is never opened again by itself. One that breaks gives an error, not an end.

mod attach;
mod backlog;
mod channel;
mod copy;
mod debugger;
mod port_forward;
pub(crate) mod session;

pub use attach::Attach;
pub use copy::{CopyIn, CopyOut, Preserve, TarFailure};
pub use debugger::{Debugger, Keep, PodCopy, Profile};
pub use port_forward::{Listener, PortForward, PortStream};
pub use session::{Input, TerminalSize};
