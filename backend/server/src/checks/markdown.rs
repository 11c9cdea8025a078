//! Renders a stranger's Markdown as HTML that can run nothing and load nothing.

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use url::Url;

/// Raw HTML is shown as text, an image becomes a link, and a link must lead to the web. `page` is where the
/// text was published, which relative links start from.
pub fn to_html(markdown: &str, page: Option<&str>) -> String {
    let page = page.and_then(|page| Url::parse(page).ok());
    // For each open link or image, whether an `<a>` was written.
    let mut open: Vec<bool> = Vec::new();
    let mut in_comment = false;
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => {
                let is_comment = in_comment || text.trim_start().starts_with("<!--");
                in_comment = is_comment && !text.contains("-->");
                (!is_comment).then_some(Event::Text(text))
            }
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                let url = Url::options().base_url(page.as_ref()).parse(&dest_url).ok();
                let url =
                    url.filter(|url| is_web(url) && link_type != LinkType::Email && !open.contains(&true));
                open.push(url.is_some());
                let address = url?.as_str().replace('&', "&amp;").replace('"', "%22");
                Some(Event::InlineHtml(
                    format!(r#"<a href="{address}" target="_blank" rel="noopener noreferrer nofollow">"#)
                        .into(),
                ))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => open.pop()?.then(|| Event::InlineHtml("</a>".into())),
            // The notes sit below the page's own headings.
            Event::Start(Tag::Heading { .. }) => Some(Event::Start(Tag::Heading {
                level: HeadingLevel::H4,
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            })),
            Event::End(TagEnd::Heading(_)) => Some(Event::End(TagEnd::Heading(HeadingLevel::H4))),
            // Alignment would be written as a style, which the page's security policy forbids.
            Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
            other => Some(other),
        });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_keep_their_form_and_lose_whatever_runs_or_loads() {
        let link = |address: &str, text: &str| {
            format!(
                "<p><a href=\"{address}\" target=\"_blank\" rel=\"noopener noreferrer nofollow\">{text}</a></p>"
            )
        };
        for (markdown, html) in [
            (
                "# Fixes\r\n\r\n**a** `<b>`",
                "<h4>Fixes</h4>\n<p><strong>a</strong> <code>&lt;b&gt;</code></p>".to_owned(),
            ),
            ("<script>go()</script>", "&lt;script&gt;go()&lt;/script&gt;".to_owned()),
            ("a <img src=x onerror=go()>", "<p>a &lt;img src=x onerror=go()&gt;</p>".to_owned()),
            ("<!-- made\nby a tool -->\n\nb", "<p>b</p>".to_owned()),
            ("[a](JavaScript:go()) [b](data:text/html,x)", "<p>a b</p>".to_owned()),
            ("![graph](https://a.test/g.png?a=\"&b)", link("https://a.test/g.png?a=%22&amp;b", "graph")),
            (
                "[![badge](https://a.test/b.svg)](/acme/api/pull/1)",
                link("https://github.test/acme/api/pull/1", "badge"),
            ),
        ] {
            assert_eq!(to_html(markdown, Some("https://github.test/acme/api/releases/tag/v1")).trim(), html);
        }
    }
}
