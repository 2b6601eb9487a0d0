import { Monitor, Moon, PanelLeft, Plus, Search, Sun, X } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { START } from "../state/route";
import { isListOpen } from "../state/store";
import { THEMES, theme } from "../state/theme";
import { IconButton } from "../ui/IconButton";
import { ConversationList } from "./ConversationList";

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

export function Sidebar() {
  const [search, setSearch] = useState("");
  const first = useRef<HTMLAnchorElement>(null);
  const isOpen = isListOpen.value;
  const close = () => (isListOpen.value = false);
  useEffect(() => {
    if (isOpen) first.current?.focus();
  }, [isOpen]);
  const next = THEMES[(THEMES.indexOf(theme.value) + 1) % THEMES.length] ?? "system";
  return (
    <>
      {isOpen && <div class="backdrop" aria-hidden="true" onClick={close} />}
      <nav
        class={isOpen ? "sidebar is-open" : "sidebar"}
        aria-label="Conversations"
        onKeyDown={(event) => event.key === "Escape" && close()}
      >
        <div class="brand">
          <img src="/icon.svg" alt="" width={24} height={24} />
          <span>codeact</span>
          <IconButton
            icon={THEME_ICONS[theme.value]}
            label={`Appearance: ${theme.value}. Switch to ${next}`}
            onClick={() => (theme.value = next)}
          />
          <IconButton icon={X} label="Close the list" class="in-drawer" onClick={close} />
        </div>
        <a class="button" href={START} ref={first} onClick={close}>
          <Plus /> New conversation
        </a>
        <label class="search">
          <Search />
          <input
            type="search"
            placeholder="Search"
            aria-label="Search conversations"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        </label>
        <ConversationList search={search} />
      </nav>
    </>
  );
}

/** Opens the list where the window has no room to keep it in view. */
export function ListButton() {
  const open = () => (isListOpen.value = true);
  return <IconButton icon={PanelLeft} label="Conversations" class="list-button" onClick={open} />;
}
