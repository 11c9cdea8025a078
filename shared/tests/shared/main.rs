//! One test binary, which keeps link times down. The answers in `../cases` are model-labelled.

mod application;
mod image;
mod order;
mod range;
mod redact;
mod survey;
mod tag_cases;
mod tag_properties;
