//! The tab's icon: the logo, coloured by the workspace.

use goliash_shared::api::State;
use goliash_view_model::estate::Estate;
use goliash_view_model::tally::Tally;
use leptos::prelude::*;

use crate::browser::focus;
use crate::components::logo_cell;
use crate::server::{Connection, Live};

pub fn follow(live: Live) {
    let cells = Memo::new(move |_| {
        let estate = live.estate.read();
        let tally: Tally = estate.iter().flat_map(Estate::lines).map(|line| line.state).collect();
        if matches!(live.connection.get(), Connection::Lost(_)) {
            [State::Unknown; 9]
        } else {
            tally.logo_cells()
        }
    });
    Effect::new(move || {
        let address = format!("data:image/svg+xml,{}", js_sys::encode_uri_component(&drawing(cells.get())));
        for link in focus::all("link[rel=icon]") {
            _ = link.set_attribute("href", &address);
        }
    });
}

fn drawing(cells: [State; 9]) -> String {
    let tokens = document().document_element().and_then(|root| window().get_computed_style(&root).ok()?);
    let colour =
        |name: &str| tokens.as_ref().and_then(|all| all.get_property_value(name).ok()).unwrap_or_default();
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="{}"/>"#,
        colour("--board")
    );
    for (index, state) in cells.into_iter().enumerate() {
        let ((x, y), fill) = (logo_cell(index, 3), colour(&format!("--cell-{state}")));
        svg += &format!(
            r#"<rect class="{state}" x="{x}" y="{y}" width="6" height="6" rx="1.75" fill="{fill}"/>"#
        );
    }
    svg + "</svg>"
}
