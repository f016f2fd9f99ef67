//! Enums whose variants have stable names in files and reports.

/// Declares such an enum, with `ALL`, `name`, `Display`, `FromStr` and serde by that name.
macro_rules! named_enum {
    ($(#[$meta:meta])* $enum:ident, $what:literal { $($(#[$doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $enum {
            #[doc = concat!("Every ", $what, ".")]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in files and reports.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $enum {
            type Err = $crate::named::UnknownName;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err($crate::named::UnknownName { what: $what, name: name.to_owned() }),
                }
            }
        }
    };
}

pub(crate) use named_enum;

/// A text that is not the name of any construct, rule, kind of trap or gap.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no {what} is called `{name}`")]
pub struct UnknownName {
    pub(crate) what: &'static str,
    pub(crate) name: String,
}
