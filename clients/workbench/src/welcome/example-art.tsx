const GEMS = [
  [148, 62],
  [262, 50],
  [292, 78],
];

/** Pip's Island, in the game's own palette. */
export function ExampleArt() {
  return (
    <svg class="example-art" viewBox="0 0 420 150" aria-hidden="true">
      <path d="M70 88 210 130 350 88v12l-140 42-140-42z" fill="#dba463" />
      <path d="M210 130 350 88v12l-140 42z" fill="#bd884c" />
      <path d="M210 46 350 88 210 130 70 88z" fill="#efdcae" />
      <path d="M210 50 334 88 210 125 86 88z" fill="#7dbb66" />
      <path d="M116 78h4v13h-4zM232 52h4v13h-4z" fill="#bd884c" />
      <path d="m118 46 15 35h-30zM234 22l14 33h-28z" fill="#3f9463" />
      <path d="m246 92 11-4 11 4v12l-11 4-11-4z" fill="#dba463" />
      <path d="m257 96 11-4v12l-11 4z" fill="#bd884c" />
      {GEMS.map(([x, y]) => (
        <path key={x} d={`m${x} ${y} 6 8-6 9-6-9z`} fill="#ff4f9e" />
      ))}
      <ellipse cx="196" cy="105" rx="15" ry="4" fill="#2f3d63" opacity="0.25" />
      <ellipse cx="196" cy="85" rx="13" ry="19" fill="#2f3d63" />
      <ellipse cx="197" cy="90" rx="8.5" ry="12.5" fill="#fff7ea" />
      <circle cx="193" cy="74" r="1.7" fill="#fff7ea" />
      <circle cx="201" cy="74" r="1.7" fill="#fff7ea" />
      <path d="m194 77h7l-3.5 4zM187 102h8v3h-8zM198 102h8v3h-8z" fill="#ee6a5b" />
    </svg>
  );
}
