// Translating, from the catalogues that are loaded before the scripts that use them. `{name}` stands for a value.

const { lang, dataset } = document.documentElement;
const languageOf = (tag) => tag.toLowerCase().split("-")[0];

// The `lang` of this page's address, which comes before the browser's languages. The admin's pages are always in English.
export const askedLanguage = dataset.lang ?? "en";

// For numbers and times: the reader's own region, such as en-GB, if the page is in their language.
export const locale = [askedLanguage, ...navigator.languages].find((tag) => /^[a-z]{2}-[a-z]{2}$/i.test(tag) && languageOf(tag) === languageOf(lang)) ?? lang;

const filled = (text, values) => text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);

export const gettext = (message, values = {}) => filled(globalThis.django?.gettext?.(message) ?? message, values);

export const ngettext = (singular, plural, count, values = {}) => filled(
  globalThis.django?.ngettext?.(singular, plural, count) ?? (count === 1 ? singular : plural), { count: count.toLocaleString(locale), ...values });
