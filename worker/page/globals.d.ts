/** Given to each bundle by `scripts.py`. */
declare const SETTINGS: {
  /** Known to the worker, the probe and the reader, and never to a page. */
  secret: string;
  /** For Playwright's selector engine, whose source a page may get to see. */
  selectorKey: string;
  /** The property of `location` by which the worker calls the probe. */
  entry: string;
  /** What the console lines begin with that are meant for the worker. */
  announcement: string;
  /** Whether the context's cookies and storage are saved. */
  checkpoints: boolean;
  /** Whether floods are met in the page. Not where a person may open DevTools, which would show lines as the probe's. */
  boundsFloods: boolean;
  /** Whether the page's own scripts have run before the probe. */
  late: boolean;
};

// What Chromium has, and TypeScript's DOM library lacks.
declare const scheduler: { postTask(task: () => void, options?: { delay?: number; signal?: AbortSignal }): Promise<void> };

interface Window {
  scheduler: object;
  navigation?: EventTarget & { currentEntry: unknown };
  NavigateEvent: { prototype: object };
  NavigationDestination: { prototype: object };
}

interface NavigateEvent extends Event {
  destination: { url: string };
  downloadRequest: string | null;
}

interface CSSStyleDeclaration {
  interactivity?: string;
  webkitTextDecorationsInEffect: string;
}

interface HTMLButtonElement {
  commandForElement?: Element | null;
}

interface HTMLElement {
  scrollIntoViewIfNeeded(): void;
}
