import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface LongListProps<Item> {
  label: string;
  class: string;
  items: Item[];
  rowHeight: number;
  row: (item: Item) => ComponentChildren;
  /** With this, the list keeps to its end, until the user scrolls away from there. */
  onFollow?: (isFollowing: boolean) => void;
  isFollowing?: boolean;
}

/** This many rows are drawn beyond each edge, so that a quick scroll shows no gap. */
const MARGIN_ROWS = 10;

/** Draws only the rows that are in view, so that its length costs nothing. All rows have one height. */
export function LongList<Item>(props: LongListProps<Item>): VNode {
  const { label, items, rowHeight, row, onFollow, isFollowing } = props;
  const box = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    if (!isFollowing || !box.current) return;
    box.current.scrollTop = box.current.scrollHeight;
    setTop(box.current.scrollTop);
  }, [isFollowing, items]);
  const onScroll = ({
    currentTarget: { scrollTop, scrollHeight, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void => {
    const isAtEnd = scrollTop + clientHeight >= scrollHeight - rowHeight;
    if (isAtEnd || scrollTop < top) onFollow?.(isAtEnd);
    setTop(scrollTop);
  };
  const inView = Math.ceil(innerHeight / rowHeight);
  const count = inView + 2 * MARGIN_ROWS;
  const first = Math.max(0, Math.min(Math.floor(top / rowHeight), items.length - inView) - MARGIN_ROWS);
  const firstKey = useFirstKey(first, count);
  return (
    <div ref={box} class={`long-list ${props.class}`} tabIndex={0} role="region" aria-label={label} onScroll={onScroll}>
      <div style={{ height: `${items.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
        {items.slice(first, first + count).map((item, index) => (
          <div key={firstKey + index} class="row" style={{ height: `${rowHeight}px` }}>
            {row(item)}
          </div>
        ))}
      </div>
    </div>
  );
}

/**
 * A row keeps its key while it stays in view, so that text selected in it stays selected. A jump past all the rows
 * keeps the keys where they are, because filling in the old elements is quicker than making new ones.
 */
function useFirstKey(first: number, count: number): number {
  const last = useRef({ first, key: first });
  const moved = first - last.current.first;
  last.current = { first, key: last.current.key + (Math.abs(moved) < count ? moved : 0) };
  return last.current.key;
}
