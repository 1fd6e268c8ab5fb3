import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface FieldProps {
  label: string;
  value: string | undefined;
  onChange: (value: string) => void;
}

/** The key "/" moves to it from anywhere but another field. */
export function Search({ label, value = "", onChange }: FieldProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target instanceof Element && event.target.matches("input, select"))) return;
      event.preventDefault();
      input.current?.focus();
    };
    document.addEventListener("keydown", focus);
    return () => document.removeEventListener("keydown", focus);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={label}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

/** The first choice is `all`, which filters nothing. A chosen value stays among the options when nothing has it. */
export function Filter({
  label,
  all,
  options,
  value = "",
  onChange,
}: FieldProps & { all: string; options: string[] }): VNode {
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      <option value="">{all}</option>
      {[...new Set([...options, value])]
        .filter(Boolean)
        .sort()
        .map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
    </select>
  );
}

export function Check({ label, value, onChange }: FieldProps): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={Boolean(value)}
        onChange={({ currentTarget }) => onChange(currentTarget.checked ? "yes" : "")}
      />
      {label}
    </label>
  );
}
