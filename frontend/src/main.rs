//! The Goliash web interface: a client of the public JSON API, rendered in the browser.

mod browser;
mod components;
mod pages;
mod server;
mod shell;

fn main() {
    console_error_panic_hook::set_once();
    browser::repeats::ignore_everywhere();
    browser::clipping::watch();
    leptos::mount::mount_to_body(shell::App);
}
