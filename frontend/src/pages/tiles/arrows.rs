//! Moving between cells with the arrow keys, by where the cells lie on the screen.

use leptos::ev::KeyboardEvent;
use web_sys::Element;

use crate::browser::focus;

pub fn follow(event: &KeyboardEvent) {
    let (across, forward) = match focus::key(event).as_deref() {
        Some("ArrowRight") => (true, true),
        Some("ArrowLeft") => (true, false),
        Some("ArrowDown") => (false, true),
        Some("ArrowUp") => (false, false),
        _ => return,
    };
    // Radio buttons have their own use for arrows, and the browser has for Alt with them.
    if !focus::is_shortcut(event) || event.alt_key() || focus::closest(event, "input").is_some() {
        return;
    }
    event.prevent_default();
    let own = focus::closest(event, ".tile");
    let on_card = own.is_none() || focus::closest(event, ".card").is_some();
    let cells = Some(focus::all(".card .tile")).filter(|cells| on_card && !cells.is_empty());
    let cells = cells.unwrap_or_else(|| focus::all(".boards .tile"));
    let Some(own) = own else { return cells.iter().take(1).for_each(focus::set) };

    // An element's extent along the way, growing in its direction, and its extent sideways.
    let extent = |element: &Element| {
        let rect = element.get_bounding_client_rect();
        let (x, y) = ((rect.left(), rect.right()), (rect.top(), rect.bottom()));
        let (along, sideways) = if across { (x, y) } else { (y, x) };
        (if forward { along } else { (-along.1, -along.0) }, sideways)
    };
    let (along, sideways) = extent(&own);
    let distance = |cell: &Element| {
        let (its_along, its_sideways) = extent(cell);
        let ahead = its_along.0 - along.1;
        let aside = (its_sideways.0 - sideways.1).max(sideways.0 - its_sideways.1);
        // Left and right stay in their row. Up and down go to the nearest cell of the next.
        (ahead > -1.0 && (!across || aside < 0.0)).then(|| (ahead.round() as i32, aside.max(0.0) as i32))
    };
    let nearest = cells.iter().filter_map(|cell| Some((distance(cell)?, cell))).min_by_key(|found| found.0);
    nearest.into_iter().for_each(|(_, cell)| focus::set(cell));
}
