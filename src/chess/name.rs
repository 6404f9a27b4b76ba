//! Players' names.

use unicode_normalization::UnicodeNormalization;

/// Equal for one name in any letter case, whether its accents are stored composed or not.
pub fn folded(name: &str) -> String {
    let name = name.trim().to_lowercase();
    if name.is_ascii() { name } else { name.nfc().collect() }
}
