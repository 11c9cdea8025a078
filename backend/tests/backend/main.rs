//! The server through its real router and database: SQLite, or PostgreSQL when `GOLIASH_TEST_POSTGRES_URL` is set.

mod access;
mod applications;
mod archive;
mod bad_input;
mod bootstrap;
mod command_line;
mod configuration;
mod delivery;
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
mod openapi;
mod past;
mod protocol;
mod rebuild;
mod upstream;
