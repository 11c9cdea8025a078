//! Tables, which turn into a card per row on a phone, and their paging.

use goliash_view_model::text::digits;
use leptos::prelude::*;

use crate::browser::address::{Query, param};

pub const PAGE_SIZE: usize = 100;

/// A heading, and the classes of the cells under it. An empty heading marks a column of buttons.
pub type Column<'a> = (&'a str, &'static str);

/// The cells of one row, from any views.
macro_rules! cells {
    ($($cell:expr),+ $(,)?) => { vec![$(leptos::prelude::IntoAny::into_any($cell)),+] };
}
pub(crate) use cells as row;

pub fn table(
    label: &'static str,
    columns: &[Column],
    rows: impl IntoIterator<Item = Vec<AnyView>>,
) -> AnyView {
    let heading = |&(text, class): &Column| {
        let unseen = text.is_empty().then(|| view! { <span class="unseen">"Actions"</span> });
        view! { <th scope="col" class=class>{text.to_owned()} {unseen}</th> }
    };
    let cell = |(content, &(text, class)): (AnyView, &Column)| {
        view! { <td class=class data-label=text.to_owned()><div>{content}</div></td> }
    };
    let row =
        |cells: Vec<AnyView>| view! { <tr>{cells.into_iter().zip(columns).map(cell).collect_view()}</tr> };
    view! {
        <div class="panel">
            <table class="table" aria-label=label>
                <thead><tr>{columns.iter().map(heading).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// How many rows come before the page that the address names.
pub fn page_offset() -> Memo<usize> {
    let page = param("page");
    Memo::new(move |_| {
        page.read().parse().map_or(0, |page: usize| page.saturating_sub(1).saturating_mul(PAGE_SIZE))
    })
}

/// One page of a list that the browser holds whole, above its pager.
pub fn paged<T>(items: Vec<T>, offset: usize, show: impl FnOnce(Vec<T>) -> AnyView) -> AnyView {
    let total = items.len();
    let offset = offset.min(last_offset(total));
    let page = show(items.into_iter().skip(offset).take(PAGE_SIZE).collect());
    view! { {page} {(total > PAGE_SIZE).then(|| view! { <Pager offset total /> })} }.into_any()
}

#[component]
pub fn Pager(offset: usize, total: usize) -> impl IntoView {
    let query = Query::of_page();
    let end = total.min(offset.saturating_add(PAGE_SIZE));
    let link = |text: &'static str, offset: usize| {
        let page = if offset == 0 { String::new() } else { (offset / PAGE_SIZE + 1).to_string() };
        view! { <a class="button" href=move || query.link(&[("page", &page)])>{text}</a> }
    };
    view! {
        <div class="pager" data-repeats>
            <span>{(offset < end).then(|| format!("{}–{} of {}", digits(offset + 1), digits(end), digits(total)))}</span>
            {(offset > 0).then(|| link("Previous", (offset - PAGE_SIZE).min(last_offset(total))))}
            {(end < total).then(|| link("Next", end))}
        </div>
    }
}

fn last_offset(total: usize) -> usize {
    total.saturating_sub(1) / PAGE_SIZE * PAGE_SIZE
}
