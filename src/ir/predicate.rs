//! The predicates of `icmp` and `fcmp`.

macro_rules! predicates {
    ($(#[$doc:meta])* $type:ident: $($predicate:ident $name:literal $swapped:ident,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $(#[doc = concat!("LLVM's `", $name, "`.")] $predicate,)*
        }

        impl $type {
            /// Every predicate.
            pub const ALL: &[Self] = &[$(Self::$predicate),*];

            /// Its spelling.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$predicate => $name,)*
                }
            }

            /// The predicate that holds when the operands change places.
            pub fn swapped(self) -> Self {
                match self {
                    $(Self::$predicate => Self::$swapped,)*
                }
            }
        }
    };
}

predicates! {
    /// A comparison of integers or pointers.
    IntPredicate:
    Eq "eq" Eq, Ne "ne" Ne,
    Ugt "ugt" Ult, Uge "uge" Ule, Ult "ult" Ugt, Ule "ule" Uge,
    Sgt "sgt" Slt, Sge "sge" Sle, Slt "slt" Sgt, Sle "sle" Sge,
}

predicates! {
    /// A comparison of floats. The bits of its discriminant say, from the lowest, whether it holds
    /// for operands that are equal, greater, less and unordered.
    FloatPredicate:
    False "false" False, Oeq "oeq" Oeq, Ogt "ogt" Olt, Oge "oge" Ole,
    Olt "olt" Ogt, Ole "ole" Oge, One "one" One, Ord "ord" Ord,
    Uno "uno" Uno, Ueq "ueq" Ueq, Ugt "ugt" Ult, Uge "uge" Ule,
    Ult "ult" Ugt, Ule "ule" Uge, Une "une" Une, True "true" True,
}
