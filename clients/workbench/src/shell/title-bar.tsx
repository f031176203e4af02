import { Moon, Sun } from "lucide-preact";
import { connection, welcome } from "../host";
import { PlayControls } from "../scene";
import { IconButton } from "../ui";
import { Boundary } from "./boundary";
import { projectName } from "./tab";
import { switchTheme, theme } from "./theme";

export function TitleBar() {
  const connected = connection.value === "connected";
  const dark = theme.value === "dark";
  return (
    <header class="title-bar">
      <div>
        <img src="/workbench/icon.svg" alt="" width={16} height={16} />
        <span class="muted">Pie Host</span>
        <h1 class="truncate" title={welcome.value?.projectPath}>
          {projectName}
        </h1>
      </div>
      <div>
        <Boundary>
          <PlayControls />
        </Boundary>
      </div>
      <div>
        <output class={`connection tone-${connected ? "success" : "warning"}`} aria-label="Connection">
          {connected ? "Connected" : "Reconnecting…"}
        </output>
        <IconButton icon={dark ? Sun : Moon} label={`Use the ${dark ? "light" : "dark"} theme`} onClick={switchTheme} />
      </div>
    </header>
  );
}
