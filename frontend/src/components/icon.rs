use leptos::prelude::*;

/// Line drawings on a 16 by 16 grid.
#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    ArrowDown,
    ArrowRight,
    ArrowUp,
    Ban,
    Bell,
    Check,
    CheckCircle,
    ChevronLeft,
    ChevronRight,
    Clock,
    Close,
    Copy,
    DownCircle,
    Download,
    File,
    Grid,
    History,
    Inbox,
    Key,
    Menu,
    Merge,
    Minus,
    OpenCircle,
    Pencil,
    Person,
    Plus,
    Rotate,
    Screen,
    Search,
    Send,
    Server,
    Shield,
    SignOut,
    Swap,
    Table,
    Tag,
    Trash,
    Warning,
}

/// Decoration only: the words beside an icon carry its meaning.
pub fn icon(icon: Icon) -> AnyView {
    let path = match icon {
        Icon::ArrowDown => "M8 3v10M4 9l4 4 4-4",
        Icon::ArrowRight => "M3 8h10M9 4l4 4-4 4",
        Icon::ArrowUp => "M8 13V3M4 7l4-4 4 4",
        Icon::Ban => "M8 2a6 6 0 100 12A6 6 0 008 2zM3.8 3.8l8.4 8.4",
        Icon::Bell => "M4 7a4 4 0 018 0v2.5l1.3 2H2.7L4 9.5V7zM6.5 13.5a1.7 1.7 0 003 0",
        Icon::Check => "M3 8.5l3.2 3.2L13 4.5",
        Icon::CheckCircle => "M8 2a6 6 0 100 12A6 6 0 008 2zM5.6 8.2l1.7 1.7 3.1-3.5",
        Icon::ChevronLeft => "M10 3.5L5.5 8l4.5 4.5",
        Icon::ChevronRight => "M6 3.5L10.5 8 6 12.5",
        Icon::Clock => "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3.2l2 1.3",
        Icon::Close => "M4 4l8 8M12 4l-8 8",
        Icon::Copy => {
            "M6.5 5.5h6a1 1 0 011 1v6a1 1 0 01-1 1h-6a1 1 0 01-1-1v-6a1 1 0 011-1zM2.5 10V3.5a1 1 0 011-1H10"
        }
        Icon::DownCircle => "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5.2v5.4M5.8 8.6L8 10.8l2.2-2.2",
        Icon::Download => "M8 2.5V10M5 7.2l3 3 3-3M2.5 11v1.5a1 1 0 001 1h9a1 1 0 001-1V11",
        Icon::File => "M9 2H4.5a1 1 0 00-1 1v10a1 1 0 001 1h7a1 1 0 001-1V5.5L9 2v3.5h3.5",
        Icon::Grid => "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
        Icon::History => "M2.3 9A5.8 5.8 0 103 5M2.5 2.5v3h3M8 5.2v3l2 1.3",
        Icon::Inbox => "M2 9l2-6h8l2 6v3a1 1 0 01-1 1H3a1 1 0 01-1-1V9h3.5l1 1.5h3l1-1.5H14",
        Icon::Key => "M5.5 7.5a3 3 0 100 6 3 3 0 000-6zM7.7 8.3L13 3M11 5l2 2",
        Icon::Menu => "M2.5 4h11M2.5 8h11M2.5 12h11",
        Icon::Merge => "M2.5 3.5H4c3 0 2 4.5 5 4.5h4.5M2.5 12.5H4c3 0 2-4.5 5-4.5M11 5.5L13.5 8 11 10.5",
        Icon::Minus => "M3.5 8h9",
        Icon::OpenCircle => {
            "M6.5 2.2a6 6 0 013 0M12.2 3.8a6 6 0 011.6 2.7M13.8 9.5a6 6 0 01-1.6 2.7M9.5 13.8a6 6 0 01-3 0M3.8 12.2a6 6 0 01-1.6-2.7M2.2 6.5a6 6 0 011.6-2.7"
        }
        Icon::Pencil => "M10.8 2.7l2.5 2.5-7.5 7.5-3.3.8.8-3.3z",
        Icon::Person => "M8 2.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM3 13.5c0-2.4 2.2-3.7 5-3.7s5 1.3 5 3.7",
        Icon::Plus => "M8 3.5v9M3.5 8h9",
        Icon::Rotate => "M13.7 9A5.8 5.8 0 1113 5M13.5 2.5v3h-3",
        Icon::Screen => "M2 3h12v8H2zM5.5 13.5h5",
        Icon::Search => "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.4 10.4l3.1 3.1",
        Icon::Send => "M13.5 2.5L7 9M13.5 2.5l-4 11L7 9 2.5 6.5l11-4z",
        Icon::Server => "M2.5 2.5h11v4.2h-11zM2.5 9.3h11v4.2h-11zM5 4.6h.01M5 11.4h.01",
        Icon::Shield => "M8 1.8l5 1.9v4c0 3-2 5.2-5 6.5-3-1.3-5-3.5-5-6.5v-4z",
        Icon::SignOut => "M6 2.5H3.5a1 1 0 00-1 1v9a1 1 0 001 1H6M6.5 8h7M10.7 5l3 3-3 3",
        Icon::Swap => "M3 5.5h10L10.5 3M13 10.5H3L5.5 13",
        Icon::Table => "M2.5 3h11v10h-11zM2.5 6.3h11M2.5 9.7h11M6 3v10",
        Icon::Tag => "M2.5 2.5h5l6 6-5 5-6-6zM5.3 5.3h.01",
        Icon::Trash => "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
        Icon::Warning => "M8 2.2l6.2 11H1.8zM8 6.6v2.8M8 11.3v.01",
    };
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=path /></svg> }.into_any()
}
