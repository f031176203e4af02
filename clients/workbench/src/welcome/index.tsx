import "./welcome.css";
import { ExampleOffer } from "./example-offer";
import { TrustRequest } from "./trust-request";

export { ModelSetup } from "./model-setup";
export { VoiceSetup } from "./voice-setup";

/** Over the viewport, in its positioned pane. It shows nothing unless the project is empty or waits for trust. */
export function Welcome() {
  return (
    <div class="welcome">
      <TrustRequest />
      <ExampleOffer />
    </div>
  );
}
