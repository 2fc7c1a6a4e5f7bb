// What the pages' scripts give each other, what the server sends them, and the parts of Dash and Plotly that they use.

type Changes = Record<string, string | number | boolean | null>;
type Action = { action: string; fields: Changes; form?: number };
type Figure = { data: Record<string, any>[]; layout: Record<string, any>; meta?: { rows?: unknown[][] } };
type Plot = HTMLElement & { on(event: string, listener: (data: any) => void): void };

/** From `Drawer.respond`. */
interface Answer {
  error?: string;
  go?: { path: string | null; changes: Changes; say: string };
  regions?: Record<string, unknown>;
  tree?: string;
  running?: unknown[];
  poll?: boolean;
  live?: boolean;
  follow?: string | null;
}

interface FieldProps {
  kind: "text" | "password" | "number" | "date" | "range" | "select" | "checkbox";
  name: string;
  label: string;
  value: string;
  options?: [value: string, label: string][];
  hint?: string;
  unit?: string;
  placeholder?: string;
  width?: number;
  min?: number;
  max?: number;
  step?: number;
  bare?: boolean;
  invalid?: boolean;
  lazy?: boolean;
  required?: boolean;
  disabled?: boolean;
  also?: Changes;
}

interface UploadProps {
  text: string;
  action: string;
  values: Changes;
  accept: string;
  many: boolean;
  folder: boolean;
  className: string;
  mostMegabytes: number;
  mostFiles: number;
}

interface Gridwhy {
  plot(element: HTMLElement, figure: Figure, size?: { height?: number }): Promise<Plot>;
  svg(element: HTMLElement): Promise<string>;
  sketch(element: HTMLElement, figure: Figure): void;
  csv(figure: Figure, title: string): string;
  sharing(value: any, old: any): any;

  toast(text: string, tone: "good" | "warning" | "error"): HTMLElement;
  refusal(status: number): string | undefined;
  signIn(): Promise<void>;
  save(name: string, content: BlobPart, type: string): void;
  download(link: HTMLAnchorElement): Promise<void>;

  redraw(regions: Record<string, unknown>): Promise<unknown>;
  go(path: string | null, changes: Changes, step?: unknown): void;
  act(action: string, fields: Changes, form?: number): void;

  // Clientside callbacks.
  content(drawn: unknown, id: { region: string }): unknown;
  failed(text: string | null): void;
  stepped(): void;
  followed(): void;

  // Components.
  Page: React.FC<{ children: React.ReactNode; answer: Answer; at: string; path: string; query: Record<string, string> }>;
  Chart: React.FC<{ title: string; how: string; figure: string; height: number; least: number; wide: boolean; sketch: boolean }>;
  Field: React.FC<FieldProps>;
  Upload: React.FC<UploadProps>;
  Table: React.FC<{ label: string; rows: (string | number)[][][]; names: string[]; children?: React.ReactNode; numeric: number[]; current?: number }>;
}

interface DashClientside {
  set_props(id: string | object, props: object): void;
  no_update: unknown;
}

declare var gridwhy: Gridwhy;
declare var dash_clientside: DashClientside;
declare var dash_component_api: { getLayout(id: object): { props: { children?: unknown } } | undefined };
declare var Plotly: {
  react(element: HTMLElement, data: object[], layout: object, config: object): Promise<Plot>;
  toImage(element: HTMLElement, options: object): Promise<string>;
  redraw(element: HTMLElement): Promise<unknown>;
  purge(element: HTMLElement): void;
  Fx: { unhover(element: HTMLElement): void };
};
