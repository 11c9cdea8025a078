//! The pages that need no sign-in.

mod frame;
mod invitation;
mod login;
mod password;
mod setup;

pub use frame::AuthFrame;
pub use invitation::InvitationPage;
pub use login::LoginPage;
pub use password::NewPassword;
pub use setup::SetupPage;
