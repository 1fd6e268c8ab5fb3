import type { ComponentChildren, VNode } from "preact";

export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren, style?: "number" | "text" | "mono"];

interface TableProps<Row> {
  title: string;
  columns: Column<Row>[];
  rows: Row[];
  /** This is shown in place of a table with no rows. */
  whenEmpty?: ComponentChildren;
}

export function Panel({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="panel">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** A panel that holds one table, which scrolls sideways if the window is too narrow for it. */
export function TablePanel<Row>({ title, columns, rows, whenEmpty }: TableProps<Row>): VNode {
  return (
    <Panel title={title}>
      {rows.length === 0 ? (
        <p class="none">{whenEmpty}</p>
      ) : (
        <div class="scrolls" tabIndex={0} role="group" aria-label={title}>
          <table>
            <thead>
              <tr>
                {columns.map(([heading, , style]) => (
                  <th key={heading} scope="col" class={style === "number" ? style : undefined}>
                    {heading}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row, index) => (
                <tr key={index}>
                  {columns.map(([heading, cell, style]) => (
                    <td key={heading} class={style}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Panel>
  );
}
