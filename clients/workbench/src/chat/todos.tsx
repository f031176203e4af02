import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-preact";
import { useQuery } from "../host";
import { Disclosure } from "./history/disclosure";

interface Todo {
  id: number;
  title: string;
  description?: string;
  status: keyof typeof ICONS;
}

const ICONS = { "not-started": Circle, "in-progress": CircleDot, completed: CircleCheck };

export function Todos({ sessionId }: { sessionId: string }) {
  const items = useQuery<{ items: Todo[] }>("todo_list", { sessionId }, ["todo_changed"]).data?.items;
  if (!items?.length) return null;
  const done = items.filter((item) => item.status === "completed").length;
  const summary = (
    <>
      <ListChecks />
      <span class="subject truncate">{items.find((item) => item.status === "in-progress")?.title}</span>
      <span>
        {done} of {items.length} done
      </span>
    </>
  );
  return (
    <section class="todos" aria-label="To-do list">
      <Disclosure summary={summary}>
        <ol>
          {items.map(({ id, title, description, status }) => {
            const Icon = ICONS[status];
            return (
              <li key={id} class={status} title={description}>
                <Icon role="img" aria-label={status} />
                {title}
              </li>
            );
          })}
        </ol>
      </Disclosure>
    </section>
  );
}
