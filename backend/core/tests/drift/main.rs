//! States and their evidence, from events alone: no database, server or registry.

mod evidence;
mod scenario;
mod states;
