// Translating a game's words, from the catalogue that is loaded before its scripts. `{name}` stands for a value.

const filled = (text, values) => text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);

export const gettext = (message, values = {}) => filled(django.gettext(message), values);

export const ngettext = (singular, plural, count, values = {}) =>
  filled(django.ngettext(singular, plural, count), { count, ...values });
