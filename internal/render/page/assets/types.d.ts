// What package page writes. Go writes an empty list as null, which data.js replaces.
// A reference to a lane, a row or an event is its index, or -1.

/** Two times, in microseconds from the origin. */
type Period = [number, number];

interface Subject { name: string; lane: number }

interface Citation { text: string; place: string; row: number; event: number }

interface Finding {
  cause: string; label: string; title: string; detail: string; chain: string; next: string;
  outage: boolean; inferred: boolean; share: number; percent: string; time: number; requests: number;
  period: Period; bands: Period[]; subjects: Subject[]; evidence: Citation[]; effects: number[];
}

interface Incident { period: Period; cause: string; subject: Subject; requests: number; failed: number; slowest: number }

/** An entry of the timeline or, with a weight of -1, a line that is evidence or a group of unknown errors. */
interface LogEvent {
  kind: string; text: string; period: Period; lane: number; weight: number; count: number; place: string; trace: string; quotes: Quote[];
}

interface Lane { id: string; label: string; service: string; name: string; short: string; covered: Period[]; away: Period[]; led: Period[] }

interface Rows {
  ids: string;
  start: number[]; duration: number[]; slow: number[]; cause: number[]; lane: number[]; failed: number[];
  parts: number[]; partEnds: number[];
  events: number[]; eventEnds: number[];
  tags: number[]; tagTimes: number[]; tagEnds: number[];
  terms: number[]; termEnds: number[];
  shapes: number[]; shapeEnds: number[];
}

interface Quote { file: string; lines: {Number: number; Text: string}[] }

interface Data {
  health: string; reason: string; headline: string; cluster: string[][]; remarks: string[]; warnings: string[]; markdown: string;
  redacted: boolean; folder: string; ui: string; version: string;
  origin: number; logged: Period; requests: number;
  causes: [string, string][];
  lanes: Lane[];
  findings: Finding[]; incidents: Incident[]; events: LogEvent[]; errors: number[];
  traffic?: Traffic; top: TopTable[]; habits: Habit[]; trend: TrendRow[]; patterns: string[];
  keys: string[]; termKeys: number[]; termValues: string[];
  rows: Rows;
  quotes: Record<number, Quote[] | undefined>;
}

/** A key and a value. */
type Filter = [string, string];

/** All that the address holds. */
interface State {
  /** A request must have each of these. */
  filters: Filter[];
  search: string;
  failed: boolean;
  selection: Period | null;
  /** What the timeline shows. Null is the time in which something happened. */
  zoom: Period | null;
  sort: string;
  ascending: boolean;
  /** The address of the open request or event, or ''. */
  open: string;
  /** 'light', 'dark', or '' for the system's. */
  theme: string;
}

/** The requests of one view that have a tag. */
interface Total { tag: number; key: string; value: string; requests: number; slow: number; p50: number; p99: number; max: number }

/** What passes the filters. Rows are the slowest first. */
interface Result {
  /** Whatever the selection. */
  matching: number[];
  /** Within the selection. */
  shown: number[];
  totals: Total[];
}

interface Span {
  name: string; depth: number; start: number; length: number;
  /** The least and the most length, if its end is estimated. */
  bounds: Period | null;
  gap: boolean; etcd: boolean; failed: boolean; layer: boolean; explanation: boolean; cited: boolean;
  attributes: [string, string][];
}

/** What can be pointed at on the timeline. */
interface Target { left: number; right: number; y: number; tip: () => string; click: () => void }

type Child = Node | string;

/** All requests over time, by their ends, in equal steps. Failed ones got a 5xx, and rejected ones a 429. */
interface Traffic {
  summary: string; requests: number; covered: number; timed: boolean;
  start: number; step: number; count: number[]; failed: number[]; rejected: number[]; p99: number[];
  by: Record<string, Series[] | undefined>;
}

interface Series { name: string; count: number[] }

interface TopRow {
  name: string; count: number; share: number; perSecond: number; failed: number; rejected: number; p50: number; p99: number; max: number; busy: number;
}

/** The rows of "log2span top" for one key. */
interface TopTable { key: string; rows: TopRow[]; busy: number; note: string }

interface Habit { text: string; advice: string; flowSchema: string }

interface TrendRow { period: Period; part: number; requests: number; slow: number; cause: string }
