export const MAX_NAME_LENGTH = 16;

/** A short name without control characters, or marks that would turn the text around it. */
export function cleanName(text) {
  const printable = text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "").trim();
  return [...printable].slice(0, MAX_NAME_LENGTH).join("") || "Pilot";
}
