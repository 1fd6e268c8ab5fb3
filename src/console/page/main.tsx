import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/views.css";
import { render } from "preact";
import { LocationProvider } from "preact-iso/router";
import { App } from "./app.tsx";
import { keepToken } from "./client.ts";

keepToken();
render(
  <LocationProvider>
    <App />
  </LocationProvider>,
  document.getElementById("page") ?? document.body,
);
