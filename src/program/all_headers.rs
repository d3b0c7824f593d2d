//! Gives Clang a `<bits/stdc++.h>`. Only GCC's library has one, and a Mac has another library.

use super::sources::{File, Sources};

const NAME: &str = "bits/stdc++.h";
const STANDARD_HEADERS: &str = "\
    algorithm any array atomic bit bitset cassert cctype cerrno cfenv cfloat charconv chrono \
    cinttypes climits cmath compare complex concepts condition_variable cstdarg cstddef cstdint \
    cstdio cstdlib cstring ctime deque exception format forward_list fstream functional future \
    initializer_list iomanip ios iostream iterator limits list locale map memory mutex numbers \
    numeric optional queue random ranges ratio regex set span sstream stack stdexcept string \
    string_view thread tuple type_traits typeinfo unordered_map unordered_set utility valarray \
    variant vector";

/// Adds the header to `sources` that name it. It is searched for last, so a library's own wins.
pub(super) fn provide(sources: &mut Sources) {
    if sources.mentions(NAME) {
        let include = |name| format!("#if __has_include(<{name}>)\n#include <{name}>\n#endif\n");
        let text: String = STANDARD_HEADERS.split_whitespace().map(include).collect();
        sources.files.entry(NAME.into()).or_insert_with(|| File::made(&text));
        sources.needs_copy = true;
    }
}
