import "./ui/tokens.css";
import "./ui/controls.css";
import { render } from "preact";
import { connect } from "./host";
import { App } from "./shell/app";

connect();
render(<App />, document.body);
