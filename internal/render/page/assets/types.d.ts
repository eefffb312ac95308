// What data.go and package analysis write. Go writes an empty list as null, which data.js replaces.

/** Two times, in microseconds from the origin. */
type Period = [number, number];

interface Evidence { kind: string; file: string; line: number; trace_id: string; start: string; text: string }

interface Finding {
  cause: string; title: string; detail: string; next: string; start: string; end: string;
  share: number; time_ns: number; requests: number; failed: number; inferred: boolean;
  subjects: {name: string; share: number}[];
  evidence: Evidence[];
}

interface Incident {
  start: string; end: string; cause: string; subject?: string;
  requests: number; failed: number; max_ns: number; members: Evidence[];
}

interface Entry { time: string; end: string; kind: string; subject: string; text: string; file: string; line: number }

interface Lane { service: string; name: string; short: string; version: string; covered: Period[]; away: Period[]; led: Period[] }

interface Rows {
  ids: string;
  start: number[]; duration: number[]; slow: number[]; cause: number[]; failed: number[];
  tags: number[]; tagTimes: number[]; tagEnds: number[];
  terms: number[]; termEnds: number[];
  shapes: number[]; shapeEnds: number[];
}

interface Quote { file: string; lines: {Number: number; Text: string}[] }

interface Data {
  report: {
    start: string; end: string; requests: number; slow_time_ns: number; findings: Finding[]; incidents: Incident[]; timeline: Entry[];
    coverage: {start: string; end: string}[];
  };
  headline: string; remarks: string[]; warnings: string[]; redacted: boolean; folder: string; ui: string; version: string;
  causes: [string, string][];
  origin: number;
  lanes: Lane[];
  marks: [number, number][];
  keys: string[]; termKeys: number[]; termValues: string[];
  rows: Rows;
  quotes: Record<number, Quote[] | undefined>;
}

/** All that the address holds. */
interface State {
  /** A request must have each of these values, by their keys. */
  filters: Record<string, string>;
  search: string;
  failed: boolean;
  selection: Period | null;
  /** What the timeline shows. Null is the time in which something happened. */
  zoom: Period | null;
  sort: string;
  ascending: boolean;
  /** The address of the open request, or ''. */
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
  gap: boolean; etcd: boolean; failed: boolean; layer: boolean;
  attributes: [string, string][];
}

type Child = Node | string;
