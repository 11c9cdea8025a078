//! Names and images, each held once, so that a million revisions stay small.

use serde::{Deserialize, Serialize};

use super::Version;
use super::interner::Interner;
use crate::log::event::{self, Digest, ImageForm};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ImageId(u32);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Catalog {
    names: Interner<Box<str>>,
    images: Interner<CompactImage>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct CompactImage {
    repository: Name,
    tag: Option<Name>,
    digest: Option<Digest>,
    form: ImageForm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageView<'a> {
    pub repository: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a Digest>,
    pub form: ImageForm,
}

impl Catalog {
    pub fn intern(&mut self, text: &str) -> Name {
        Name(self.names.intern(text, |text| text.into()))
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.names.get(text).map(Name)
    }

    pub fn text(&self, name: Name) -> &str {
        &self.names[name.0]
    }

    pub fn intern_image(&mut self, image: &event::Image) -> ImageId {
        let compact = CompactImage {
            repository: self.intern(&image.repository),
            tag: image.tag.as_deref().map(|tag| self.intern(tag)),
            digest: image.digest.clone(),
            form: image.form,
        };
        ImageId(self.images.intern(&compact, Clone::clone))
    }

    pub fn image(&self, id: ImageId) -> ImageView<'_> {
        let image = &self.images[id.0];
        ImageView {
            repository: self.text(image.repository),
            tag: image.tag.map(|tag| self.text(tag)),
            digest: image.digest.as_ref(),
            form: image.form,
        }
    }

    pub fn image_ids(&self) -> impl Iterator<Item = ImageId> + use<> {
        (0..self.images.count()).map(ImageId)
    }

    pub fn repository(&self, id: ImageId) -> Name {
        self.images[id.0].repository
    }

    /// A test for one version, which compares numbers where [`ImageView::version`] would compare text.
    pub fn is_version(&self, version: Version<'_>) -> impl Fn(ImageId) -> bool + Copy {
        let tag = version.tag().and_then(|tag| self.find(tag));
        move |id| {
            self.images[id.0].tag.map_or_else(|| self.image(id).version() == version, |own| Some(own) == tag)
        }
    }
}

/// Copies into a new catalog the names and images that it is asked for.
pub(super) struct Translator<'a> {
    old: &'a Catalog,
    pub new: Catalog,
    /// By their old numbers.
    images: Vec<Option<ImageId>>,
}

impl<'a> Translator<'a> {
    pub fn of(old: &'a Catalog) -> Self {
        Self { old, new: Catalog::default(), images: vec![None; old.images.count() as usize] }
    }

    pub fn name(&mut self, name: &mut Name) {
        *name = self.new.intern(self.old.text(*name));
    }

    pub fn image(&mut self, id: &mut ImageId) {
        let number = id.0;
        *id = self.images[number as usize].unwrap_or_else(|| {
            let mut image = self.old.images[number].clone();
            image.tag.iter_mut().chain([&mut image.repository]).for_each(|name| self.name(name));
            ImageId(self.new.images.intern(&image, Clone::clone))
        });
        self.images[number as usize] = Some(*id);
    }
}

impl<'a> From<&'a event::Image> for ImageView<'a> {
    fn from(image: &'a event::Image) -> Self {
        Self {
            repository: &image.repository,
            tag: image.tag.as_deref(),
            digest: image.digest.as_ref(),
            form: image.form,
        }
    }
}

impl ImageView<'_> {
    /// Whether it came from a valid reference. If not, `repository` is only the reported text.
    pub fn is_readable(&self) -> bool {
        self.form != ImageForm::Unreadable
    }
}
