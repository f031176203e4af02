import { persisted } from "../ui/persisted";

export const token = persisted("token", "");

/** Sign in with the token of `/#token=TOKEN`, and keep it out of the address bar. */
export function takeTokenFromAddress(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given === null) return;
  history.replaceState(null, "", location.pathname);
  token.value = given;
}
