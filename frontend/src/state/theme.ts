import { signal } from "@preact/signals";

export const THEMES = ["system", "light", "dark"] as const;

export const theme = signal(
  THEMES.find((one) => one === localStorage.getItem("theme")) ?? "system",
);

theme.subscribe((chosen) => {
  document.documentElement.dataset.theme = chosen;
  localStorage.setItem("theme", chosen);
});
