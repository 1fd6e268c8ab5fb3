import type { ComponentChildren, VNode } from "preact";
import type { Polled } from "../hooks.ts";

interface NoticeProps {
  tone?: "failing" | "warning" | "note";
  title?: string;
  children: ComponentChildren;
}

export function Notice({ tone = "note", title, children }: NoticeProps): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "failing" ? "alert" : undefined}>
      {title && <strong>{title}. </strong>}
      {children}
    </div>
  );
}

export function Notes({ notes, tone }: { notes: string[]; tone?: NoticeProps["tone"] }): VNode {
  return (
    <>
      {notes.map((note) => (
        <Notice key={note} tone={tone}>
          {note}
        </Notice>
      ))}
    </>
  );
}

/** With `level` 1 this is the whole view, and its title is the page's heading. */
export function Empty({ title, level, children }: { title: string; level?: 1; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      {level ? <h1>{title}</h1> : <strong>{title}</strong>}
      <p>{children}</p>
    </div>
  );
}

export function Loading({ what }: { what: string }): VNode {
  return (
    <p class="empty loading" role="status">
      Loading {what}…
    </p>
  );
}

interface AnswerProps<T> {
  polled: Polled<T>;
  what: string;
  children: (value: T) => ComponentChildren;
}

/** Shows the last answer, with any error above it. */
export function Answer<T>({ polled: { value, error }, what, children }: AnswerProps<T>): VNode {
  return (
    <>
      {error && <Notice tone="warning">{error}</Notice>}
      {value === undefined ? !error && <Loading what={what} /> : children(value)}
    </>
  );
}
