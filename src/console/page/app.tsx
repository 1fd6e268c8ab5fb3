import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { type Live, useLive } from "./live.ts";
import { Empty, Loading, Notice } from "./parts/notices.tsx";
import { FaultsView } from "./views/faults.tsx";
import { Overview } from "./views/overview.tsx";
import { RequestsView } from "./views/requests.tsx";
import { ResourceView } from "./views/resource.tsx";

const CONNECTIONS = { loading: "Connecting", live: "Live", lost: "Disconnected", refused: "Not signed in" };

export function App(): VNode {
  const [live, { path }] = [useLive(), useLocation()];
  const [main, shownPath] = [useRef<HTMLElement>(null), useRef(path)];
  // A new view begins at its top, for the eye and for the keyboard, as a new page would.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);
  const links = [
    ["/", "Resources"],
    ...(live.source?.isLocal
      ? [
          ["/requests", "Requests"],
          ["/faults", "Faults"],
        ]
      : []),
  ];
  const section = links.find(([href]) => href === path)?.[0] ?? "/";
  return (
    <>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <header class="bar">
        <a class="brand" href="/">
          <img src="/icon.svg" alt="" width="22" height="22" />
          Slipway
        </a>
        <nav aria-label="Views">
          {links.map(([href, title]) => (
            <a key={href} href={href} aria-current={href === section ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <span class="source">{live.source?.title}</span>
        <span class={`connection ${live.connection}`} role="status">
          {CONNECTIONS[live.connection]}
        </span>
        <ThemeButton />
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        {live.connection === "lost" && <Disconnected live={live} />}
        <View live={live} path={path} />
      </main>
    </>
  );
}

function View({ live, path }: { live: Live; path: string }): VNode | null {
  if (live.connection === "refused")
    return (
      <Empty title="This page needs its token" level={1}>
        Run <code>slipway console</code>, and open the URL that it prints.
      </Empty>
    );
  if (!live.source) return live.connection === "loading" ? <Loading what="the resources" /> : null;
  if (path === "/")
    return <Overview resources={live.resources} source={live.source} isLive={live.connection === "live"} />;
  if (path === "/requests") return <RequestsView resources={live.resources} />;
  if (path === "/faults") return <FaultsView />;
  const resource = live.resources.get(path);
  if (resource) return <ResourceView key={path} resource={resource} resources={live.resources} source={live.source} />;
  return (
    <Empty title="There is no such resource" level={1}>
      It may have been deleted. It appears here if it is made again. <a href="/">See all resources</a>
    </Empty>
  );
}

function Disconnected({ live: { outage, source } }: { live: Live }): VNode {
  const cure =
    source?.isLocal === false ? (
      <>
        Run <code>slipway console --cluster</code> again, and open its new URL.
      </>
    ) : (
      <>
        If Slipway has stopped, run <code>slipway up</code>.
      </>
    );
  return (
    <Notice tone="failing" title="Disconnected">
      {outage ?? cure} This page reconnects by itself. {source && "Until then it shows what it last saw."}
    </Notice>
  );
}

function ThemeButton(): VNode {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const [chosen, setChosen] = useState(localStorage.getItem("theme"));
  useEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
  }, [chosen]);
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  const choose = (): void => {
    localStorage.setItem("theme", other);
    setChosen(other);
  };
  return (
    <button
      type="button"
      class="plain"
      aria-label={`Use the ${other} theme`}
      title={`Use the ${other} theme`}
      onClick={choose}
    >
      <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
        <circle cx="8" cy="8" r="6.25" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
      </svg>
    </button>
  );
}
