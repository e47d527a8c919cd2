import { join } from "node:path";

export interface Service {
  /** Node, then its arguments. */
  command: string[];
  env: Record<string, string>;
}

export interface ServiceUnit {
  file: string;
  text(service: Service): string;
  /** The command lines that follow writing the file, and those that come before deleting it. */
  enable: string[][];
  disable: string[][];
}

const systemdWord = (word: string) => JSON.stringify(word).replaceAll("%", "%%");

export function systemdUnit(configHome: string): ServiceUnit {
  const name = "kiki.service";
  return {
    file: join(configHome, "systemd", "user", name),
    text: ({ command, env }) =>
      [
        "[Unit]",
        "Description=kiki daemon",
        "",
        "[Service]",
        `ExecStart=${command.map((word) => systemdWord(word).replaceAll("$", "$$$$")).join(" ")}`,
        ...Object.entries(env).map(
          ([variable, value]) => `Environment=${systemdWord(`${variable}=${value}`)}`,
        ),
        "Restart=on-failure",
        "# tmux servers and agents outlive the daemon.",
        "KillMode=process",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
      ].join("\n"),
    enable: [
      ["systemctl", "--user", "daemon-reload"],
      ["systemctl", "--user", "enable", "--now", name],
    ],
    disable: [["systemctl", "--user", "disable", name]],
  };
}

const xml = (text: string) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function launchdAgent(userHome: string, userId: number): ServiceUnit {
  const label = "kiki.kkd";
  const file = join(userHome, "Library", "LaunchAgents", `${label}.plist`);
  return {
    file,
    text: ({ command, env }) =>
      [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
        '<plist version="1.0"><dict>',
        `  <key>Label</key><string>${label}</string>`,
        `  <key>ProgramArguments</key><array>${command.map((word) => `<string>${xml(word)}</string>`).join("")}</array>`,
        "  <key>EnvironmentVariables</key><dict>",
        ...Object.entries(env).map(
          ([name, value]) => `    <key>${xml(name)}</key><string>${xml(value)}</string>`,
        ),
        "  </dict>",
        "  <key>RunAtLoad</key><true/>",
        "  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>",
        "  <key>AbandonProcessGroup</key><true/>",
        "</dict></plist>",
        "",
      ].join("\n"),
    enable: [["launchctl", "bootstrap", `gui/${userId}`, file]],
    disable: [["launchctl", "bootout", `gui/${userId}/${label}`]],
  };
}
