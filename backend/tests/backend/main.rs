//! The server through its real router and database: SQLite, or PostgreSQL when `GOLIASH_TEST_POSTGRES_URL` is set.

mod access;
mod applications;
mod bad_input;
mod command_line;
mod configuration;
mod demo;
mod drift;
mod durability;
mod formats;
mod harness;
mod history;
mod hygiene;
mod inbox;
mod inventory;
mod live;
mod log;
mod mapping;
mod model;
mod past;
mod protocol;
mod rebuild;
mod upstream;
