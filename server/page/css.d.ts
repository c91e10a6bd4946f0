// Tells tsc that esbuild takes style sheets as imports.
declare module "*.css";
