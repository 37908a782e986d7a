// `murmux g2 pack` writes the gateway's own address here.
export const GATEWAY = location.origin;
