import { duration, utc } from './format.js';
import { type Content, html, type Html } from './html.js';
import type { Tone } from './parts.js';

interface Series {
  name: string;
  tone: Tone;
  /** `null` leaves a gap in a line. */
  values: (number | null)[];
}

export interface Chart {
  title: string;
  figure: string;
  caption: string;
  /** Bars are stacked. */
  shape: 'bars' | 'lines';
  /** When each column starts. */
  times: Date[];
  spanMs: number;
  series: Series[];
  /** The top of the axis, given the highest value. */
  ceiling: (highest: number) => number;
  format: (value: number) => string;
}

// A column is 10 units wide and the plot is 100 high. The page stretches it, so labels are HTML and not SVG.
const COLUMN = 10;

/** The next round number whose half is whole too. */
export function roundCeiling(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= value && top % 2 === 0)!;
}

export function chart({ title, figure, caption, shape, times, spanMs, series, ceiling, format }: Chart): Html {
  const heights = times.map((_, index) => {
    const values = series.map((each) => each.values[index] ?? 0);
    return shape === 'bars' ? values.reduce((sum, value) => sum + value) : Math.max(...values);
  });
  const top = ceiling(Math.max(...heights));
  const width = times.length * COLUMN;
  const scaled = series.map((each) => ({ ...each, values: each.values.map((value) => value && (100 * value) / top) }));
  const hovers = times.map((time, index) => {
    const lines = series.map(({ name, values }) => `${name}: ${values[index] == null ? '–' : format(values[index])}`);
    const tip = [`${utc(time).slice(11, 16)} UTC`, ...lines].join('\n');
    return html`<rect class="hover" x="${index * COLUMN}" width="${COLUMN}" height="100" data-tip="${tip}"/>`;
  });
  return html`<section class="card chart">
    <header><h2>${title}</h2><ul class="legend">${series.map(({ name, tone }) => html`<li class="${tone}">${name}</li>`)}</ul></header>
    <p class="figure"><strong>${figure}</strong> ${caption}</p>
    <div class="plot">
      <div class="y" aria-hidden="true"><span>${format(top)}</span><span>${format(top / 2)}</span><span>0</span></div>
      <svg viewBox="0 0 ${width} 100" preserveAspectRatio="none" role="img" aria-label="${title}: ${figure} ${caption}">
        <path class="grid" d="M0 0H${width}M0 50H${width}M0 100H${width}"/>${shape === 'bars' ? bars(scaled) : scaled.map(line)}${hovers}
      </svg>
      <div class="x" aria-hidden="true"><span>${duration(spanMs)} ago</span><span>${duration(spanMs / 2)} ago</span><span>now</span></div>
    </div>
  </section>`;
}

function bars(series: Series[]): Content {
  const floors: number[] = [];
  return series.map(({ tone, values }) => {
    const steps = values.map((value, index) => {
      if (!value) return '';
      const floor = floors[index] ?? 100;
      // One failure among thousands must still show.
      floors[index] = floor - Math.max(value, 1);
      return `M${index * COLUMN + 1.5} ${floor.toFixed(1)}V${floors[index].toFixed(1)}h7V${floor.toFixed(1)}z`;
    });
    return html`<path class="bars ${tone}" d="${steps}"/>`;
  });
}

function line({ tone, values }: Series): Html {
  const steps = values.map((value, index) => {
    if (value === null) return '';
    const point = `${(index + 0.5) * COLUMN} ${(100 - value).toFixed(1)}`;
    // A lone point is a stroke of no length, which a round cap draws as a dot.
    return values[index - 1] == null ? `M${point}h0` : `L${point}`;
  });
  return html`<path class="line ${tone}" d="${steps}"/>`;
}
