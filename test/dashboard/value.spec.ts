import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { valueHtml, valueText } from '../../lib/dashboard/view/value.js';

const json = fc.json({ stringUnit: 'binary' }).map((text) => JSON.parse(text));

test('JSON is printed as JSON', () => {
  fc.assert(
    fc.property(json, (value) => JSON.stringify(JSON.parse(valueText(value))) === JSON.stringify(value)),
    { seed: 1 },
  );
});

test('a value is either whole or marked as cut, and keeps to its room', () => {
  fc.assert(
    fc.property(json, fc.integer({ min: 1, max: 80 }), (value, room) => {
      const [whole, shown] = [valueText(value), valueText(value, room)];
      expect(shown).toEqual(whole.length <= room ? whole : expect.stringMatching(/…$/));
      expect(shown.length).toBeLessThanOrEqual(room + 1);
      const { code, isCut } = valueHtml(value, room);
      expect(isCut).toBe(code.markup !== valueHtml(value, Infinity).code.markup);
    }),
    { seed: 2 },
  );
});
