//! Finds the encoding of the names in a zip file.
//!
//! Windows writes them in the code page of its language, and does not say which. Each candidate
//! is charged roughly the bits that its reading of the names would take to describe, so that
//! everyday letters are cheap and box drawing is dear. The cheapest reading wins.

use std::borrow::Cow;

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS};
use oem_cp::code_table::DECODING_TABLE_CP_MAP;

/// How many names decide.
const SAMPLE: usize = 2000;
/// The cost of a character that its language hardly uses.
const RARE: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CodePage {
    Utf8,
    /// Korean, Chinese or Japanese.
    Double(&'static Encoding),
    /// A code page's number, and the small letters of one language written in it.
    Single(u16, &'static str),
}

use CodePage::{Double, Single, Utf8};

/// In a tie, the earlier one wins.
static CANDIDATES: &[CodePage] = &[
    Utf8,
    Double(EUC_KR),
    Double(GBK),
    Double(SHIFT_JIS),
    Double(BIG5),
    Single(850, "äöüßé"),
    Single(850, "áéíóúñü"),
    Single(850, "àâçéèêëîïôùû"),
    Single(850, "áàâãçéêíóôõú"),
    Single(850, "àèéìòù"),
    Single(850, "åäöæøé"),
    Single(437, "áàâäåæçéèêëíìîïñóòôöúùûüß"),
    Single(852, "ąćęłńóśźż"),
    Single(852, "áčďéěíňóřšťúůýž"),
    Single(852, "áéíóöőúüű"),
    Single(852, "ăâîşţčćđšž"),
    Single(857, "çğıöşüİ"),
    Single(775, "ąčęėįšųūžāēģīķļņõäöü"),
    Single(866, "абвгдеёжзийклмнопрстуфхцчшщъыьэюяєїў"),
    Single(737, "αβγδεζηθικλμνξοπρσςτυφχψωάέήίόύώ"),
    Single(862, "אבגדהוזחטיךכלםמןנסעףפץצקרשת"),
    Single(720, "ءآأؤإئابةتثجحخدذرزسشصضطظعغفقكلمنهوىي"),
    Single(874, "กขคงจฉชซญดตถทธนบปผพฟภมยรลวศษสหอะัาำิีึืุูเแโใไ็่้๊์"),
];

impl CodePage {
    /// The likeliest encoding of `names`.
    pub(crate) fn of<'a>(names: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let names = names.filter(|name| !name.is_ascii());
        let reads_all = |page: &&Self| names.clone().all(|name| page.try_decode(name).is_some());
        let cost = |page: &&Self| {
            let texts = names.clone().take(SAMPLE).filter_map(|name| page.try_decode(name));
            texts.map(|text| u64::from(page.cost(&text))).sum::<u64>()
        };
        CANDIDATES.iter().filter(reads_all).min_by_key(cost).copied().unwrap_or(Utf8)
    }

    pub(crate) fn decode(self, name: &[u8]) -> Cow<'_, str> {
        self.try_decode(name).unwrap_or_else(|| String::from_utf8_lossy(name))
    }

    fn try_decode(self, name: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Utf8 => std::str::from_utf8(name).ok().map(Cow::Borrowed),
            Double(encoding) => encoding.decode_without_bom_handling_and_without_replacement(name),
            Single(number, _) => {
                DECODING_TABLE_CP_MAP.get(&number)?.decode_string_checked(name).map(Cow::Owned)
            }
        }
    }

    fn cost(self, name: &str) -> u32 {
        let letters = name.chars().map(|c| self.cost_of(c));
        let pairs = name.chars().zip(name.chars().skip(1)).map(|(a, b)| cost_of_pair(a, b));
        // A Latin word has plain letters among its accented ones.
        let words = name.split(|c: char| !c.is_alphabetic());
        let all_accents = words.filter(|word| word.chars().all(is_accented));
        letters.chain(pairs).chain(all_accents.map(|word| 4 * word.chars().count() as u32)).sum()
    }

    fn cost_of(self, c: char) -> u32 {
        match self {
            _ if c.is_ascii_alphanumeric() || "./\\_- ".contains(c) => 4,
            _ if c.is_ascii() => 9,
            // Other encodings seldom happen to be valid UTF-8, and then only in a rare letter or two.
            Utf8 => match c {
                '\u{C0}'..='\u{FF}' | '\u{300}'..='\u{30C}' | '\u{800}'.. => 3,
                'А'..='я' | 'ά'..='ώ' | 'א'..='ת' | 'ء'..='ي' => 4,
                '\u{A0}'..='\u{17F}' | 'ơ' | 'ư' | 'Ș'..='ț' | '\u{386}'..='\u{491}' => 7,
                _ => RARE,
            },
            Single(number, letters) => {
                let is_usual = |c: char| letters.contains(c);
                // Nearly any two bytes make two Thai letters.
                let most = if number == 874 { 8 } else { 6 };
                let cost = most.min(3 + letters.chars().count().ilog2());
                match c {
                    _ if is_usual(c) => cost,
                    _ if c.to_lowercase().all(is_usual) => cost + 1,
                    _ => RARE,
                }
            }
            Double(encoding) => {
                let mut utf8 = [0; 4];
                let code = match *encoding.encode(c.encode_utf8(&mut utf8)).0 {
                    [lead, trail] => (lead, trail),
                    _ => return RARE,
                };
                // The standards put punctuation and the everyday characters in rows of their own.
                match code {
                    (0xB0..=0xC8, 0xA1..) if encoding == EUC_KR => hangul_cost(c),
                    (0xB0..=0xD7, 0xA1..) if encoding == GBK => 11,
                    (0xD8..=0xF7, 0xA1..) if encoding == GBK => 15,
                    (0xA1 | 0xA3, 0xA1..) if encoding == GBK || encoding == EUC_KR => 13,
                    (0x82, 0x9F..) | (0x83, ..=0x96) | (0x81, 0x5B) if encoding == SHIFT_JIS => 8,
                    (0x81 | 0x82 | 0x88..=0x98, _) if encoding == SHIFT_JIS => 12,
                    (0xA1 | 0xA4..=0xC5, _) if encoding == BIG5 => 13,
                    _ => RARE,
                }
            }
        }
    }
}

/// Most Korean is written in syllables that end in a vowel or a simple consonant.
fn hangul_cost(syllable: char) -> u32 {
    let index = u32::from(syllable).saturating_sub(0xAC00);
    let (vowel, last) = (index / 28 % 21, index % 28);
    let is_usual = matches!(last, 0 | 1 | 4 | 8 | 16 | 17 | 21) && !matches!(vowel, 3 | 10 | 15);
    if is_usual { 9 } else { 13 }
}

fn is_accented(c: char) -> bool {
    matches!(c, '\u{C0}'..='\u{24F}') && c.is_alphabetic()
}

/// What it costs that `b` follows `a`: words seldom change their script, or to capitals.
fn cost_of_pair(a: char, b: char) -> u32 {
    if (a.is_ascii() && b.is_ascii()) || !a.is_alphabetic() || !b.is_alphabetic() {
        return 0;
    }
    let is_latin = |c: char| c.is_ascii() || is_accented(c) || matches!(c, '\u{1E00}'..='\u{1EFF}');
    5 * u32::from(is_latin(a) != is_latin(b)) + 6 * u32::from(a.is_lowercase() && b.is_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use oem_cp::code_table::ENCODING_TABLE_CP_MAP;

    fn encoded(page: u16, name: &str) -> Vec<u8> {
        let double = |encoding: &'static Encoding| encoding.encode(name).0.into_owned();
        match page {
            65001 => name.into(),
            932 => double(SHIFT_JIS),
            936 => double(GBK),
            949 => double(EUC_KR),
            950 => double(BIG5),
            _ => oem_cp::encode_string_checked(name, ENCODING_TABLE_CP_MAP[&page]).unwrap(),
        }
    }

    #[test]
    fn a_single_short_name_is_enough() {
        let names = [
            (437, "größe Müller café año Übung"),
            (850, "São Søren Ñandú Prüfung élève"),
            (852, "zadanie_część příklad"),
            (857, "çalışma"),
            (866, "тесты Задача пример"),
            (737, "άσκηση"),
            (949, "치킨 예제 가 테스트 홍길동 입력 A번 루돌프의_반란 술래잡기 똠방각하"),
            (932, "テスト 表示 入力例 ソース 課題"),
            (936, "测试 数据 张三 作业 样例"),
            (950, "作業 許功蓋"),
            (65001, "größe é 치킨 тест 测试 Łukasz Nguyễn çalışma e\u{301} 🚀"),
        ];
        let mut wrong = Vec::new();
        for (page, names) in names {
            for name in names.split(' ').map(|stem| format!("t/{stem}.in")) {
                let bytes = encoded(page, &name);
                let read = CodePage::of([&bytes[..]].into_iter()).decode(&bytes).into_owned();
                wrong.extend((read != name).then(|| format!("{page}: {name} as {read}")));
            }
        }
        assert_eq!(wrong, [""; 0]);
    }

    #[test]
    fn the_other_names_settle_a_doubtful_one() {
        // Alone, the first of each could as well be Korean or Danish.
        for (page, names) in [
            (936, ["答案", "测试数据"]),
            (950, ["測試", "作業"]),
            (852, ["Łukasz", "Michał Woźniak"]),
        ] {
            let bytes = names.map(|name| encoded(page, name));
            assert_eq!(CodePage::of(bytes.iter().map(Vec::as_slice)).decode(&bytes[0]), names[0]);
        }
    }
}
