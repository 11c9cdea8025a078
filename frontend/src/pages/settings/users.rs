use goliash_shared::api::{IssuedLink, Me, NewUser, Problem, Role, User, UserChange};
use leptos::prelude::*;

use crate::browser::{address, clock};
use crate::components::{
    Choice, Confirmation, Edit, Empty, Field, Form, FormView, Icon, Loaded, Overlay, Secret, Section, ago,
    clipped, filled, icon, icon_button, named, one_of, or_dash, row, table,
};
use crate::server::{Call, Remote};

/// The role form's choice besides the roles.
const FOLLOW_GROUPS: &str = "groups";

pub fn powers(role: Role) -> &'static str {
    match role {
        Role::Viewer => "Reads the estate, and changes nothing.",
        Role::Member => "Also maps workloads, sets policies, acknowledges and edits notification rules.",
        Role::Admin => "Also manages agents, targets, environments, channels, tokens and people.",
        Role::Owner => "Does all that an admin does, and also manages owners.",
    }
}

#[component]
pub fn Users() -> impl IntoView {
    let (overlay, me) = (Overlay::of_page(), expect_context::<Me>());
    let list = move |users: Vec<User>| {
        if users.is_empty() {
            return view! { <Empty symbol=Icon::Key title="No accounts" text="Invite a person, and send them the link that you get." /> }.into_any();
        }
        let columns = [
            ("Email", "grow more name"),
            ("Role", "fit"),
            ("Signs in with", "fit muted"),
            ("Last sign-in", "fit muted"),
            ("", "buttons"),
        ];
        table("Users", &columns, users.into_iter().map(|user| cells(user, &me, overlay)))
    };
    let actions = move || view! { <button class="button primary" on:click=move |_| overlay.open("Invite a person", InviteForm)>{icon(Icon::Plus)} "Invite person"</button> };
    view! {
        <Section title="Users" lead="The people who can sign in, and what each may do." actions>
            <Loaded remote={Remote::<Vec<User>>::at("users")} children=list />
        </Section>
    }
}

fn cells(user: User, me: &Me, overlay: Overlay) -> Vec<AnyView> {
    let is_me = user.email == me.name;
    let ways = match (user.has_password, user.has_oidc) {
        (true, true) => Some("Password, single sign-on"),
        (true, false) => Some("Password"),
        (false, true) => Some("Single sign-on"),
        (false, false) => None,
    };
    let last = match (user.last_sign_in_at, user.link_expires_at) {
        (Some(moment), _) => ago(moment),
        (None, Some(end)) => format!("Invited, until {}", clock::day(end)).into_any(),
        (None, None) => "Invitation ended".into_any(),
    };
    row![
        view! { {clipped(user.email.clone())} {is_me.then(|| view! { <span class="tag">"you"</span> })} },
        view! { {user.role.as_str()} {user.role_follows_groups.then(|| view! { <span class="tag" data-tip="It follows the groups at the identity provider, until it is set by hand.">"automatic"</span> })} },
        or_dash(ways.map(IntoAny::into_any)),
        last,
        (user.role <= me.role).then(|| buttons(user, is_me, overlay)),
    ]
}

fn buttons(user: User, is_me: bool, overlay: Overlay) -> AnyView {
    let (email, is_last_owner) = (user.email.clone(), user.is_last_owner);
    let tokens = match user.tokens.as_slice() {
        [] => String::new(),
        [name] => format!(" The API token {name} is revoked."),
        names => format!(" The API tokens {} are revoked.", names.join(", ")),
    };
    let consequence = format!(
        "{} signed out at once, and cannot return without a new invitation.{tokens} Agents and display links keep working.",
        if is_me { "You are" } else { "They are" },
    );
    let remove = Confirmation {
        title: format!("Remove {email}?"),
        consequence,
        action: "Remove person",
        call: Call::delete(address::child("users", &email)),
        done: format!("Removed {email}."),
        then: None,
    };
    let opens = |symbol: Icon, title: String, form: fn(User) -> AnyView| {
        let user = user.clone();
        icon_button(symbol, title.clone(), move || {
            let user = user.clone();
            overlay.open(title.clone(), move || form(user.clone()));
        })
    };
    let for_others = (!is_last_owner).then(|| {
        view! {
            {opens(Icon::Pencil, format!("Change the role of {email}"), role_form)}
            {icon_button(Icon::Trash, format!("Remove {email}"), move || overlay.confirm(remove.clone()))}
        }
    });
    view! { {opens(Icon::Key, format!("New link for {email}"), |user| link_form(user.email))} {for_others} }
        .into_any()
}

#[component]
fn InviteForm() -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let (email, role) = (RwSignal::default(), RwSignal::new(Role::Viewer.to_string()));
    let submit = move || {
        let user = NewUser { email: filled(email).unwrap_or_default(), role: role.read().parse().ok() };
        form.submit(issue(overlay, Call::post("users").json(&user)));
    };
    view! {
        <FormView form action="Invite" on_submit=submit cancel=true>
            <Field form name="email" label="Email" value=email kind="email" hint="Goliash sends no mail. You get a link to pass on." />
            {role_choice(form, role, None)}
        </FormView>
    }
}

fn role_form(user: User) -> AnyView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let follow = match (user.role_follows_groups, user.has_oidc) {
        (true, _) => Some(format!("Follow the groups (now {})", user.role)),
        (false, true) => Some("Follow the groups".to_owned()),
        (false, false) => None,
    };
    let tokens = (!user.tokens.is_empty()).then(|| {
        view! { <p class="note">"Their API tokens can do no more than this role: " {user.tokens.join(", ")} "."</p> }
    });
    let route = address::child("users", &user.email);
    let reload = |user: &User| {
        let email = user.email.clone();
        one_of("users", move |other: &User| other.email == email)
    };
    let edit = Edit::new(form, Some(user), |user| &user.etag, reload).with_unseen_settings();
    let choice = edit.field("Role", |user| {
        if user.role_follows_groups { FOLLOW_GROUPS } else { user.role.as_str() }.to_owned()
    });
    let submit = move || {
        let (route, role) = (route.clone(), choice.read().parse::<Role>().ok());
        form.submit(async move {
            let change = |etag| UserChange { role, role_follows_groups: Some(role.is_none()), etag };
            let user: User = edit.send(&|etag| Call::patch(&route).json(&change(etag))).await?.parse()?;
            overlay.done(if user.role_follows_groups {
                format!("The role of {} follows their groups.", user.email)
            } else {
                format!("{} now has the {} role.", user.email, user.role)
            });
            Ok(())
        });
    };
    view! { <FormView form action="Save" on_submit=submit cancel=true>{role_choice(form, choice, follow)} {tokens}</FormView> }
        .into_any()
}

fn link_form(email: String) -> AnyView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let submit = move || form.submit(issue(overlay, Call::post(address::child("users", &email) + "/link")));
    view! {
        <FormView form action="Create link" on_submit=submit cancel=true>
            <p>"The link signs this person in once, and lets them choose a new password. Any earlier link of theirs stops working."</p>
        </FormView>
    }
    .into_any()
}

/// `follow` labels the choice to follow the groups, where there is one.
fn role_choice(form: Form, value: RwSignal<String>, follow: Option<String>) -> AnyView {
    let own = expect_context::<Me>().role;
    let mut options = named(Role::ALL.iter().filter(|role| **role <= own).map(Role::to_string));
    options.extend(follow.map(|label| (FOLLOW_GROUPS.to_owned(), label)));
    let following =
        "Their groups at the identity provider decide the role at each sign-in, and whether they get in.";
    let hint = Signal::derive(move || value.read().parse().map_or(following, powers).to_owned());
    view! { <Choice form name="role" label="Role" value options hint /> }.into_any()
}

async fn issue(overlay: Overlay, call: Call) -> Result<(), Problem> {
    let IssuedLink { email, link, expires_at } = call.read().await?;
    let link = if link.starts_with('/') { window().origin() + &link } else { link };
    let intro = format!("Send this to them privately. It works once, until {}.", clock::in_full(expires_at));
    overlay.open(
        format!("Link for {email}"),
        move || view! { <Secret intro=intro.clone() text=link.clone() /> },
    );
    Ok(())
}
