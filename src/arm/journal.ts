/** This is one request to ARM, as the local Azure records it for the command line and the console. */
export interface JournalEntry {
  time: string;
  method: string;
  path: string;
  status: number;
  /** This is present only if fault rules fired on the request. */
  faults?: string[];
  /** This is what the reply said was left of the subscription's limit on such requests. */
  remaining?: number;
}

export interface JournalPage {
  /** Give this as `after` to get only the entries that follow. */
  last: number;
  entries: JournalEntry[];
}
