import { printable } from '../../job/error-record.js';

/** Markup that is safe to send. Make it with `html`, never from a user's text. */
export class Html {
  constructor(readonly markup: string) {}
}

/** `false`, `null` and `undefined` give nothing. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === null || content === undefined) return '';
  if (typeof content === 'object') return content.map(render).join('');
  // Characters that would hide or reorder the text around them are spelled out.
  return String(content)
    .replace(/[^\t\n\r -~]+/g, printable)
    .replace(/[&<>"']/g, (char) => ENTITIES[char]!);
}

/** The one way in which text reaches a page. Each value is escaped for an element or a quoted attribute. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(strings.reduce((markup, string, index) => markup + render(values[index - 1]) + string));
}
